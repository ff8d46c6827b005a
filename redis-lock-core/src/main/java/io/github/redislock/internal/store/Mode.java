package io.github.redislock.internal.store;

/**
 * How a key is held.
 *
 * @param permits the size of a semaphore; zero for the other kinds
 * @param taken how many of those permits one lease has; one for the other kinds
 */
public record Mode(Kind kind, int permits, int taken) {

    public static final Mode MUTEX = new Mode(Kind.MUTEX, 0, 1);
    public static final Mode SHARED = new Mode(Kind.SHARED, 0, 1);

    public boolean isMutex() {
        return kind == Kind.MUTEX;
    }

    /** Tells whether a holder in this mode may do all that one in the other may. */
    public boolean covers(Mode other) {
        return kind == other.kind ? taken >= other.taken : isMutex() && other.kind == Kind.SHARED;
    }

    @Override
    public String toString() {
        return switch (kind) {
            case MUTEX -> "a mutex";
            case SHARED -> "a shared lock";
            case SEMAPHORE -> taken + " of a semaphore's " + permits + " permits";
        };
    }
}
