import CHDF5
import EventLoop
import LocationSupport
import Places

/// GMT's edition of the Digital Chart of the World. For each code it has two lists, such as `US_lon` and `US_lat`.
final class ChartFile {
    private static let mostCorners: Int64 = 16 << 20

    private let path: String
    private let file: hid_t
    private var names: [String] = []

    static func borders(at path: String) throws(Failure) -> Borders {
        let chart = ChartFile(path: path)
        chart.listNames()
        let grids = chart.names.filter { $0.hasSuffix("_lon") }.map { String($0.dropLast(4)) }.compactMap { code in
            chart.grid(of: code).map { (code: code, grid: $0) }
        }
        guard !grids.isEmpty else { throw Failure("\(path) has no outlines; name dcw-gmt.nc, of the package gmt-dcw") }
        // An open file keeps megabytes of what was read.
        return Borders(grids) { ChartFile(path: path).territory($0) }
    }

    private init(path: String) { (self.path, file) = (path, locationd_hdf5_open(path)) }

    deinit {
        H5Fclose(file)
        H5garbage_collect()
    }

    private func listNames() {
        locationd_hdf5_list(
            file,
            { _, name, _, context in
                guard let name, let context else { return 0 }
                Unmanaged<ChartFile>.fromOpaque(context).takeUnretainedValue().names.append(String(cString: name))
                return 0
            }, Unmanaged.passUnretained(self).toOpaque())
    }

    private func grid(of code: String) -> Territory.Grid? {
        func pair(_ name: String) -> SIMD2<Double>? {
            var (x, y) = (0.0, 0.0)
            guard locationd_hdf5_attribute(file, code + "_lon", name, &x),
                locationd_hdf5_attribute(file, code + "_lat", name, &y), x.isFinite, y.isFinite
            else { return nil }
            return SIMD2(x, y)
        }
        guard let low = pair("min"), let high = pair("max"), let scale = pair("scale"), all(scale .> 0) else {
            return nil
        }
        return Territory.Grid(low: low, high: high, stepsPerDegree: scale)
    }

    private func territory(_ code: String) -> Territory? {
        let territory = grid(of: code).flatMap {
            Territory(on: $0, longitudes: list(code + "_lon"), latitudes: list(code + "_lat"))
        }
        if territory == nil { Log.warning("\(path) is damaged; install gmt-dcw again") }
        return territory
    }

    private func list(_ name: String) -> [UInt16] {
        let count = locationd_hdf5_read(file, name, nil, -1)
        guard (1...Self.mostCorners).contains(count) else { return [] }
        var values = [UInt16](repeating: 0, count: Int(count))
        return locationd_hdf5_read(file, name, &values, count) == count ? values : []
    }
}
