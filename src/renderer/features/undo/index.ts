export { EditAndRetry, ForkFromHere } from './ForkButtons.tsx'
export { UndoDialog } from './UndoDialog.tsx'
