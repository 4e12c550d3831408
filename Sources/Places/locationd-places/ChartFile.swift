import EventLoop
import HDF5
import LocationSupport
import Places

/// GMT's edition of the Digital Chart of the World. For each code it has two lists, such as `US_lon` and `US_lat`.
struct ChartFile {
    private let path: String
    private let file: HDF5File

    static func borders(at path: String) throws(Failure) -> Borders {
        let chart = ChartFile(path: path)
        let grids = chart.file.listNames.filter { $0.hasSuffix("_lon") }.map { String($0.dropLast(4)) }.compactMap {
            code in
            chart.grid(of: code).map { (code: code, grid: $0) }
        }
        guard !grids.isEmpty else { throw Failure("\(path) has no outlines; name dcw-gmt.nc, of the package gmt-dcw") }
        // An open file keeps megabytes of what was read.
        return Borders(grids) { ChartFile(path: path).territory($0) }
    }

    private init(path: String) { (self.path, file) = (path, HDF5File(path: path)) }

    private func grid(of code: String) -> Territory.Grid? {
        func pair(_ name: String) -> SIMD2<Double>? {
            guard let x = file.attribute(name, of: code + "_lon"), let y = file.attribute(name, of: code + "_lat"),
                x.isFinite, y.isFinite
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
            Territory(
                on: $0, longitudes: file.unsignedShorts(code + "_lon") ?? [],
                latitudes: file.unsignedShorts(code + "_lat") ?? [])
        }
        if territory == nil { Log.warning("\(path) is damaged; install gmt-dcw again") }
        return territory
    }
}
