import CommandOptions
import Glibc

/// In the order of the help.
let commands: [Command] = [
    .where, .watch, .map, .on, .record, .status, .distance, .geocode, .nearby, .directions, .calibrate, .anchorDrop,
    .anchorSet,
    .anchorStatus, .anchorRaise, .alarmList, .alarmAcknowledge, .alarmTest, .alarmSound, .regionAdd, .regionList,
    .regionShow,
    .regionRemove, .regionImport, .regionExport, .historyOn, .historyOff, .historyErase, .historyExport, .historyTrips,
    .accessList, .accessAllow, .accessDeny, .accessReset, .appsList, .appsAllow, .appsDeny, .wifiMark,
    .wifiList, .wifiErase, .modemList, .modemErase, .simulate, .enable, .disable,
]

// The output is UTF-8 whatever the locale, and `wcwidth` must measure it so.
setlocale(LC_CTYPE, "C.UTF-8")

exit(await Program(commands: commands).run(programArguments()).rawValue)
