export { offerRelink, useAccess } from './FolderBanner.tsx'
export { ConsentButtons, RuleLine, RuleList, RulesConsent, useProjectRules } from './ProjectRules.tsx'
export { namesOf, RevealButton, useSecretFiles } from './secretFiles.tsx'
export { accessWording, effectWording, limitWording, modeWording, reachWording } from './wording.ts'
