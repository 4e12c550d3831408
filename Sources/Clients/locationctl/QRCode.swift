import CQREncode

/// A text as a QR code in block characters, for light print on a dark ground. Each line has two rows of it.
func qrCodeLines(of text: String) -> [String] {
    // The light border that scanners need, in modules.
    let border = 4
    guard let code = locationd_qr_encode(text) else { return [] }
    defer { QRcode_free(code) }
    let width = Int(code.pointee.width)
    func isLight(_ row: Int, _ column: Int) -> Bool {
        !(0..<width ~= row && 0..<width ~= column && code.pointee.data[row * width + column] & 1 == 1)
    }
    return stride(from: -border, to: width + border, by: 2).map { row in
        (-border..<width + border).map { column in
            isLight(row, column) ? (isLight(row + 1, column) ? "█" : "▀") : (isLight(row + 1, column) ? "▄" : " ")
        }.joined()
    }
}
