package io.github.redislock.internal.store;

/** What a command found when it went to extend or release a lease. No answer is neither: the future then fails. */
public enum Ownership {
    OURS,
    NOT_OURS;

    public static Ownership of(boolean ours) {
        return ours ? OURS : NOT_OURS;
    }
}
