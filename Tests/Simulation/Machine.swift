import Service

extension Machine {
    /// Every scenario's machine: it records no history and has no compass.
    init(on runtime: VirtualRuntime, makeDriver: @escaping DriverFactory) {
        self.init(
            runtime: runtime, background: runtime.makeWorkQueue(),
            history: (AbsentHistory(), runtime.makeWorkQueue()), compassSensor: AbsentCompass(), daemonUser: 999,
            makeDriver: makeDriver, userName: { "user\($0)" }, showSummary: { _ in })
    }
}
