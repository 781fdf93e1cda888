import * as z from 'zod'

const id = z.string().regex(/^[\w-]{1,64}$/, 'not an id')

export const ProjectId = id.brand('ProjectId')
export const ThreadId = id.brand('ThreadId')
export const TurnId = id.brand('TurnId')
export const ItemId = id.brand('ItemId')
export const TerminalId = id.brand('TerminalId')
export const GrantId = id.brand('GrantId')
export const RuleId = id.brand('RuleId')
export const HostId = id.brand('HostId')
export const QueuedId = id.brand('QueuedId')
export const ChoiceId = id.brand('ChoiceId')
export const ContestId = id.brand('ContestId')
export const NoteId = id.brand('NoteId')
export const AllowedToolId = id.brand('AllowedToolId')
export const AttachmentId = id.brand('AttachmentId')
export const RunId = id.brand('RunId')

export type ProjectId = z.infer<typeof ProjectId>
export type ThreadId = z.infer<typeof ThreadId>
export type TurnId = z.infer<typeof TurnId>
export type ItemId = z.infer<typeof ItemId>
export type TerminalId = z.infer<typeof TerminalId>
export type GrantId = z.infer<typeof GrantId>
export type RuleId = z.infer<typeof RuleId>
export type HostId = z.infer<typeof HostId>
export type QueuedId = z.infer<typeof QueuedId>
export type ChoiceId = z.infer<typeof ChoiceId>
export type ContestId = z.infer<typeof ContestId>
export type NoteId = z.infer<typeof NoteId>
export type AllowedToolId = z.infer<typeof AllowedToolId>
export type AttachmentId = z.infer<typeof AttachmentId>
export type RunId = z.infer<typeof RunId>

export function newId<Kind extends z.ZodType>(kind: Kind): z.infer<Kind> {
  return kind.parse(crypto.randomUUID())
}
