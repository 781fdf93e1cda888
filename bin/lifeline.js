// Preloaded where a launcher cannot replace itself and starts a child. A launcher cannot forward SIGKILL,
// but its channel closes however it dies, and the child then dies the same way.
const die = () => process.kill(process.pid, 'SIGKILL')

// Workers and forks would inherit the flag that loaded this file.
process.execArgv = []

if (process.connected === false) die()
process.on('disconnect', die)
process.channel?.unref()
