import { Layers } from 'lucide-react'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { Button } from '../ui/Button.tsx'

export const useContextOpen = create(persist(() => ({ open: false }), { name: 'context-pane' }))

export function ContextToggle() {
  const { open } = useContextOpen()
  return (
    <Button
      look="quiet"
      aria-label="Context"
      title="Context: what the model sees"
      aria-pressed={open}
      onClick={() => useContextOpen.setState({ open: !open })}
    >
      <Layers />
      <span className="thread-toggle-name">Context</span>
    </Button>
  )
}
