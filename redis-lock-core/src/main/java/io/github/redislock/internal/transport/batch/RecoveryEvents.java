package io.github.redislock.internal.transport.batch;

import io.github.redislock.internal.transport.primary.RecoveryLog;

/** What the holder of the locks must do or know when a primary has forgotten them. */
public interface RecoveryEvents extends RecoveryLog.Listener {

    /** Writes again what this process holds and has lately released. Blocks, and throws if that could not be finished. */
    void replay(ReplayTarget target);

    /** A primary has lost its locks, and no replay will bring them back. */
    void flushed();
}
