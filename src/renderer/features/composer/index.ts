export { Attachments } from './Attachments.tsx'
export { addToDraft, setDraft } from './drafts.ts'
