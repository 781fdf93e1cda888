import { X } from 'lucide-react'
import { useState } from 'react'
import { useApp } from '../../../state/appState.ts'
import { Banner } from '../../../ui/Banner.tsx'
import { IconButton } from '../../../ui/Button.tsx'
import { CheckAgain } from './CheckAgain.tsx'

export function SetupBanners() {
  const { configProblem, sandbox } = useApp((app) => app.setup)
  const [dismissed, setDismissed] = useState(false)
  return (
    <>
      {configProblem !== null && (
        <Banner tone="bad" title="The configuration cannot be used" actions={<CheckAgain />}>
          {configProblem}
        </Banner>
      )}
      {sandbox.state === 'off' && !dismissed && (
        <Banner
          tone="warn"
          title="The sandbox is off, so every command asks first"
          actions={
            <>
              <CheckAgain />
              <IconButton icon={X} label="Dismiss" onClick={() => setDismissed(true)} />
            </>
          }
        >
          <p>{sandbox.cause}</p>
          <p>{sandbox.fix}</p>
        </Banner>
      )}
    </>
  )
}
