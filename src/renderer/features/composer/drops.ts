import { useEffect, useEffectEvent, useState } from 'react'

const hasFiles = ({ dataTransfer }: DragEvent) => dataTransfer?.types.includes('Files') ?? false
const isField = (target: EventTarget | null) =>
  target instanceof Element && target.matches('input:read-write, textarea:read-write')

// Left alone, a browser opens a dropped file or link in place of the page. Only text dropped into a field is its affair.
for (const type of ['dragover', 'drop'] as const) {
  addEventListener(type, (event) => {
    if (hasFiles(event) || !isField(event.target)) event.preventDefault()
  })
}

/** Takes files that are dropped anywhere in the window, and tells whether some are being held over it. */
export function useDroppedFiles(onDrop: (files: File[]) => void): boolean {
  const [held, setHeld] = useState(false)
  const dropped = useEffectEvent(onDrop)
  useEffect(() => {
    const listening = new AbortController()
    const on = (type: 'dragover' | 'dragleave' | 'drop', listener: (event: DragEvent) => void) =>
      addEventListener(type, listener, { signal: listening.signal })
    on('dragover', (event) => setHeld(hasFiles(event)))
    on('dragleave', ({ relatedTarget }) => relatedTarget === null && setHeld(false))
    on('drop', (event) => {
      setHeld(false)
      if (hasFiles(event)) dropped([...(event.dataTransfer?.files ?? [])])
    })
    return () => listening.abort()
  }, [])
  return held
}
