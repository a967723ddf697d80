// Has the rescuer write the last report when the process ends with no VMDeath event: by exit, _exit, abort or a signal.
// The process then ends just as it would have.
#ifndef JTALLY_AGENT_ENDINGS_EXITS_H
#define JTALLY_AGENT_ENDINGS_EXITS_H

// Both last until the next stop. Only the exit handler stays, and does nothing without the rescuer.
void exits_watch_calls(void);

// Takes only those signals that would kill the process at once, so the JVM must have taken its own already.
void exits_watch_signals(void);

#endif
