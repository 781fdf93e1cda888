export { clearComments, useCommentCount, withComments } from './comments.ts'
export { DiffList } from './DiffList.tsx'
export { setScope } from './scope.ts'
export { totalsOf } from './totals.ts'
