"""Puts one fault at a time into a copy of the sources, and requires that the simulation finds it."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parents[2]
# As many as CI runs.
SEEDS = 400


class Fault(NamedTuple):
    name: str
    file: str
    right: str
    wrong: str
    # The word that begins the simulation's complaint.
    rule: str
    flags: tuple[str, ...] = ()


FAULTS = [
    Fault(
        "an unreadable value counts as absent",
        "Daemon/Storage/Tables.swift",
        "guard StoredKeys.isReadable(text, as: name) else",
        "guard !name.isEmpty else",
        "damage",
    ),
    Fault(
        "status needs permission",
        "Core/Access/Permission.swift",
        "case .status: true",
        "case .status: isAuthorized",
        "denial",
    ),
    Fault(
        "members of a former group stay authorized",
        "Core/Access/AccessPolicy.swift",
        "Set(memberGroups[user] ?? [])",
        "memberGroups[user] == nil ? [] : [group ?? 0]",
        "status",
    ),
    Fault(
        "a late commit doubles an unmarked event",
        "Core/Delivery/JournalCursor.swift",
        "return ordinal > latePosition ? .unmarked : nil",
        "return .unmarked",
        "doubled",
    ),
    Fault(
        "a reload forgets the sources' standing",
        "Core/Positioning/SourceArbiter.swift",
        "old.first { $0.address == address } ?? SourceState(address)",
        "SourceState(address)",
        "standing",
    ),
    Fault(
        "since leaves out the events that wait for the disk",
        "Core/Delivery/JournalCursor.swift",
        "latePosition = skipsThrough",
        "latePosition = lastAnnounced",
        "order",
    ),
    Fault(
        "an old blindness is told as news",
        "Core/Monitoring/BlindnessReporter.swift",
        "guard detector.state == .blind else { return .undecided }",
        "",
        "false alarm",
    ),
    Fault(
        "a dwell counts the time when its owner was denied",
        "Core/Monitoring/MonitoringEngine.swift",
        "if hiddenUsers.count > unwatchedUsers.count {",
        "if hiddenUsers.count < 0 {",
        "privacy",
    ),
    Fault(
        "a failed commit drops its events",
        "Daemon/Storage/CommitQueue.swift",
        "return events <= mostWaitingEvents",
        "return false",
        "order",
    ),
    Fault(
        "a region's state is not stored",
        "Core/Monitoring/MonitoringEngine.swift",
        "effects.append(.write(.setMemory(row: row, change.memory)))",
        "_ = row",
        "alternation",
    ),
    Fault(
        "everybody hears of every region",
        "Core/Access/Principal.swift",
        "self == .everyone || self == principal.owner",
        "true",
        "privacy",
    ),
    Fault(
        "nothing wakes the loop when lingering ends",
        "Daemon/Service/LocationService.swift",
        "lingerEnd.follow(schedule.deadline)",
        "",
        "sources",
    ),
    Fault(
        "an event may be overdue for ever",
        "Core/Monitoring/MonitoringEngine.swift",
        "eventDue = catalog.monitor.timeLeft.map { fix.arrival + $0 }",
        "",
        "silence",
        ("--anchor",),
    ),
    Fault(
        "old positions stand in for a lost fix",
        "Core/NMEA/StreamReceiver.swift",
        "if isOld, !maySucceed { return false }",
        "",
        "false alarm",
        ("--anchor",),
    ),
    Fault(
        "a wrong date lengthens a stay",
        "Core/Monitoring/MonitoringEngine.swift",
        "catalog.monitor.shiftTimes(by: step)",
        "",
        "false alarm",
        ("--anchor",),
    ),
    Fault(
        "regions take an estimate for a receiver's fix",
        "Core/Positioning/ProviderState.swift",
        "isEstimate ? .estimate : .provider",
        "isEstimate ? .provider : .provider",
        "false alarm",
        ("--providers",),
    ),
    Fault(
        "a provider spares no receiver",
        "Core/Delivery/Demand.swift",
        "rest.hasOtherListeners = false",
        "rest.hasOtherListeners = true",
        "sources",
        ("--providers",),
    ),
]


def last_line_with(fault: Fault, copy: Path) -> str:
    path = copy / "Sources" / fault.file
    text = path.read_text()
    path.write_text(text.replace(fault.right, fault.wrong))
    build = subprocess.run(["swift", "build", "--product", "Simulation"], cwd=copy, capture_output=True, text=True)
    path.write_text(text)
    if build.returncode != 0:
        sys.exit(f"{build.stdout}{build.stderr}\nThe fault '{fault.name}' does not build. Mend it in {__file__}.")
    result = subprocess.run(
        [copy / ".build/debug/Simulation", *fault.flags, str(SEEDS)], capture_output=True, text=True
    )
    return (result.stdout.splitlines() or ["it crashed"])[-1]


def main() -> None:
    copy = PROJECT / ".build/faults"
    for folder in "Benchmarks", "Sources", "Tests":
        shutil.rmtree(copy / folder, ignore_errors=True)
        shutil.copytree(PROJECT / folder, copy / folder)
    shutil.copy2(PROJECT / "Package.swift", copy)
    missed = 0
    for fault in FAULTS:
        line = last_line_with(fault, copy)
        is_found = f" s: {fault.rule}:" in line
        missed += not is_found
        print(f"{'found' if is_found else 'MISSED'}: {fault.name}\n    {line}", flush=True)
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
