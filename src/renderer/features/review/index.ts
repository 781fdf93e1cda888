export { clearComments, useCommentCount, withComments } from './comments.ts'
export { totalsOf } from './FileLabel.tsx'
export { DiffList } from './RowList.tsx'
export { setScope } from './ScopePicker.tsx'
