export { ConnectForm } from './ConnectForm.tsx'
export { apiNames, Connected, KEEP_KEY, KeyField, keyStates, nameOf, WarningFor } from './fields.tsx'
export { LocalServers } from './LocalServers.tsx'
export { ModelChooser } from './ModelChooser.tsx'
