export { EditAndRetry, ForkFromHere } from './Fork.tsx'
export { UndoDialog } from './UndoDialog.tsx'
