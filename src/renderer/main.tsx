import './connection/jitless.ts'
import '@fontsource-variable/inter/index.css'
import '@fontsource-variable/jetbrains-mono/index.css'
import './ui/tokens.css'
import './ui/base.css'
import './ui/layout.css'
import './ui/controls.css'
import './ui/popups.css'
import './ui/ui.css'
import './ui/theme.ts'
import { createRoot } from 'react-dom/client'
import { App } from './shell/App.tsx'
import { logFault, logUncaughtFaults } from './shell/desktop.ts'
import { followApp } from './state/appState.ts'
import { followKept } from './state/kept.ts'
import { startPaging } from './state/paging.ts'
import { listenForShortcuts } from './ui/keyboard.tsx'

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
