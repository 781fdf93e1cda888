import { Group, type GroupProps, type Layout, Separator } from 'react-resizable-panels'
import { create } from 'zustand'
import { persist } from 'zustand/middleware'

const useLayouts = create(persist((): Partial<Record<string, Layout>> => ({}), { name: 'panes' }))

/** Resizable panels, each with an id, that open at the sizes which the user last gave them. */
export function Panes({ id, ...group }: Omit<GroupProps, 'id'> & { id: string }) {
  const layout = useLayouts((layouts) => layouts[id])
  return (
    <Group
      {...group}
      defaultLayout={layout}
      onLayoutChanged={(sizes, { isUserInteraction }) => {
        if (isUserInteraction) useLayouts.setState({ [id]: sizes })
      }}
    />
  )
}

export function PaneEdge({ label }: { label: string }) {
  return <Separator className="pane-edge" title={label} />
}
