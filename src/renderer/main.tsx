import './connection/jitless.ts'
import '@fontsource-variable/inter/index.css'
import '@fontsource-variable/jetbrains-mono/index.css'
import './ui/tokens.css'
import './ui/base.css'
import './ui/controls.css'
import './ui/fields.css'
import './ui/modal.css'
import './ui/ui.css'
import './ui/menu.css'
import './ui/theme.ts'
import { createRoot } from 'react-dom/client'
import { listenForShortcuts } from './commands/listener.ts'
import { followApp } from './connection/appState.ts'
import { followKept } from './connection/kept.ts'
import { App } from './shell/App.tsx'
import { logFault, logUncaughtFaults } from './shell/faults.ts'
import { startPaging } from './threads/paging.ts'

logUncaughtFaults()
listenForShortcuts()
followKept()
followApp(startPaging)

const root = document.getElementById('root')
if (root) {
  const onCaughtError = (error: unknown) => {
    console.error(error)
    logFault(error)
  }
  createRoot(root, { onCaughtError }).render(<App />)
}
