/** Marks every process of a command, also those that leave its session. */
export const TAG_VARIABLE = 'WARRANT_COMMAND'

export interface ProcessEntry {
  pid: number
  parent: number
  /** The leader of its session, or of the nearest thing to one that the system reveals. */
  session: number
  tag: string | null
}

export interface ProcessTable {
  /** The live processes, or at least those that Warrant's commands can have started. */
  listProcesses: () => Promise<ProcessEntry[]>
  /** The TCP ports on which these processes listen, in any order and perhaps repeated. */
  listeningPorts: (pids: number[]) => Promise<number[]>
}

/** Some processes and all their descendants. */
export function familyOf(table: ProcessEntry[], isRoot: (entry: ProcessEntry) => boolean): number[] {
  const children = Map.groupBy(table, ({ parent }) => parent)
  const members = new Set(table.filter(isRoot).map(({ pid }) => pid))
  for (const member of members) for (const { pid } of children.get(member) ?? []) members.add(pid)
  return [...members]
}

/** A command's processes are those in its leader's session or with its tag. */
export const ofCommand =
  (leader: number, tag: string) =>
  (entry: ProcessEntry): boolean =>
    entry.session === leader || entry.tag === tag
