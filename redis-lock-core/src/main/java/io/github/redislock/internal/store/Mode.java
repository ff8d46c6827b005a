package io.github.redislock.internal.store;

/**
 * How a key is held.
 *
 * @param permits the size of a semaphore; zero for the other kinds
 */
public record Mode(Kind kind, int permits) {

    public static final Mode MUTEX = new Mode(Kind.MUTEX, 0);
    public static final Mode SHARED = new Mode(Kind.SHARED, 0);

    public boolean isMutex() {
        return kind == Kind.MUTEX;
    }

    @Override
    public String toString() {
        return switch (kind) {
            case MUTEX -> "a mutex";
            case SHARED -> "a shared lock";
            case SEMAPHORE -> "a semaphore of " + permits + " permits";
        };
    }
}
