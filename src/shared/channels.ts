/** Apart from the schemas, so that the preload bundles nothing else. */
export const channels = { call: 'warrant:call', frame: 'warrant:frame' } as const
