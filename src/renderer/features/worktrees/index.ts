export { startTurn } from './place.ts'
export { PlacePicker } from './PlacePicker.tsx'
export { WorktreeSetup } from './WorktreeSetup.tsx'
