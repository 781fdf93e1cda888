export { PlacePicker } from './PlacePicker.tsx'
export { startTurn } from './start.ts'
export { WorktreeSetup } from './WorktreeSetup.tsx'
