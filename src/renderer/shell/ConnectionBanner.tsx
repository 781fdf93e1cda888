import { useConnection } from '../connection/engine.ts'
import { Banner } from '../ui/Banner.tsx'

export function ConnectionBanner() {
  const status = useConnection()
  if (status === 'lost') {
    return (
      <Banner tone="warn" title="Connection lost">
        Trying again. What you have typed is kept.
      </Banner>
    )
  }
  if (status === 'unauthorized') {
    return (
      <Banner tone="bad" title="This page’s token is missing or wrong">
        Open the whole address that <code>warrant serve</code> printed. It changes each time Warrant starts.
      </Banner>
    )
  }
  return null
}
