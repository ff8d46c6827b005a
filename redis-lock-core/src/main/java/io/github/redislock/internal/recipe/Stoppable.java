package io.github.redislock.internal.recipe;

import java.util.List;

/** Work on threads of its own, which stops with the application and starts again with it. */
interface Stoppable {

    /** Does nothing if it is going on, or has been closed. */
    void stand();

    /** Interrupts the work, and returns the threads that must now end. */
    List<Thread> withdraw();
}
