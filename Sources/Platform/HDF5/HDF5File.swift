import CHDF5

/// A file of named lists of numbers. One that cannot be opened has no lists.
package final class HDF5File {
    /// A damaged file must not ask for more memory than this many numbers take.
    private static let mostValues = 16 << 20

    private let file: hid_t

    package init(path: String) { file = locationd_hdf5_open(path) }

    deinit {
        H5Fclose(file)
        H5garbage_collect()
    }

    package var listNames: [String] {
        var names: [String] = []
        withUnsafeMutablePointer(to: &names) { names in
            locationd_hdf5_list(
                file,
                { _, name, _, names in
                    guard let name, let names else { return 0 }
                    names.assumingMemoryBound(to: [String].self).pointee.append(String(cString: name))
                    return 0
                }, names)
        }
        return names
    }

    package func attribute(_ name: String, of list: String) -> Double? {
        var value = 0.0
        return locationd_hdf5_attribute(file, list, name, &value) ? value : nil
    }

    package func unsignedShorts(_ list: String) -> [UInt16]? { read(list, nil, as: locationd_hdf5_uint16()) }

    /// Without `part`, the whole list.
    package func integers(_ list: String, _ part: Range<Int>?) -> [Int32]? {
        read(list, part, as: locationd_hdf5_int32())
    }

    private func read<Value: FixedWidthInteger & BitwiseCopyable>(_ list: String, _ part: Range<Int>?, as type: hid_t)
        -> [Value]?
    {
        let part = part ?? 0..<max(Int(locationd_hdf5_count(file, list)), 0)
        guard (1...Self.mostValues).contains(part.count), part.lowerBound >= 0 else { return nil }
        var values = [Value](repeating: 0, count: part.count)
        return locationd_hdf5_read(file, list, type, hsize_t(part.lowerBound), hsize_t(part.count), &values)
            ? values : nil
    }
}
