import { platform } from './platform/platform.ts'

export { membersOf, TAG_VARIABLE } from './platform/table.ts'

export const { listProcesses, listeningPorts } = platform.table
