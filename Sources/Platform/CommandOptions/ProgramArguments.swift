import Glibc

/// The program's arguments, without its name.
///
/// Swift finds them by way of `environ`, and finds none if a preloaded library has called `setenv`. A daemon
/// would then start on its default paths, so they are asked of the kernel.
package func programArguments() -> [String] {
    guard CommandLine.arguments.isEmpty, let file = fopen("/proc/self/cmdline", "re") else {
        return Array(CommandLine.arguments.dropFirst())
    }
    var (word, capacity, words) = (UnsafeMutablePointer<CChar>?.none, 0, [String]())
    while getdelim(&word, &capacity, 0, file) > 0, let word { words.append(String(cString: word)) }
    free(word)
    fclose(file)
    return Array(words.dropFirst())
}
