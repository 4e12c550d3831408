@preconcurrency import Glibc

/// The terminal's alternate screen, which is left again however the program ends or pauses.
struct Screen {
    static var isAvailable: Bool { isatty(STDOUT_FILENO) == 1 && getenv("TERM").map { String(cString: $0) } != "dumb" }

    init() {
        for number in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
            signal(number) { number in
                leaveScreen()
                signal(number, SIG_DFL)
                raise(number)
            }
        }
        signal(SIGTSTP) { _ in
            leaveScreen()
            raise(SIGSTOP)
            enterScreen()
        }
        enterScreen()
    }

    /// That of a VT100, for output that reports none, such as a serial console.
    static let usualSize = (columns: 80, rows: 24)

    var size: (columns: Int, rows: Int) {
        var size = winsize()
        _ = ioctl(STDOUT_FILENO, UInt(TIOCGWINSZ), &size)
        return size.ws_col > 0 && size.ws_row > 0 ? (Int(size.ws_col), Int(size.ws_row)) : Self.usualSize
    }

    /// Overwrites the last frame rather than clearing it, which would flicker.
    func draw(_ lines: [String]) {
        let (columns, rows) = size
        let frame = (0..<rows).map { row in
            let line = row < lines.count ? lines[row].printable.clipped(to: columns) : ""
            // After a full line the cursor is still on its last character, so erasing to the end would remove that.
            return "\u{1B}[\(row + 1)H" + line + (line.columns < columns ? "\u{1B}[K" : "")
        }
        Output.write(frame.joined())
    }

    func close() { leaveScreen() }
}

private func enterScreen() { send("\u{1B}[?1049h\u{1B}[?25l") }
private func leaveScreen() { send("\u{1B}[?25h\u{1B}[?1049l") }

/// Safe in a signal handler.
private func send(_ codes: StaticString) { _ = write(STDOUT_FILENO, codes.utf8Start, codes.utf8CodeUnitCount) }
