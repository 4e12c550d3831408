import Glibc

/// In the order of the help.
let commands: [Command] = [.where, .watch, .status, .distance, .regionAdd, .regionList, .regionRemove]

exit(await Program(commands: commands).run(Array(CommandLine.arguments.dropFirst())).rawValue)
