export { ApprovalDock } from './ApprovalDock.tsx'
export { RequestDetails } from './RequestDetails.tsx'
export { hostAndPort, questionOf, subjectOf } from './wording.ts'
