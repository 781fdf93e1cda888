import './connection/jitless.ts'
import '@fontsource-variable/inter/index.css'
import '@fontsource-variable/jetbrains-mono/index.css'
import './ui/tokens.css'
import './ui/base.css'
import './ui/ui.css'
import './ui/theme.ts'
import { createRoot } from 'react-dom/client'
import { followApp } from './connection/appState.ts'
import { App } from './shell/App.tsx'
import { findSelectedThread } from './threads/paging.ts'

followApp(findSelectedThread)

const root = document.getElementById('root')
if (root) createRoot(root).render(<App />)
