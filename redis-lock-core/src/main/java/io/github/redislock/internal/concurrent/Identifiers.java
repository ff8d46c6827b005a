package io.github.redislock.internal.concurrent;

import java.security.SecureRandom;

/** Makes names that no other process has. */
public final class Identifiers {

    private static final SecureRandom RANDOM = new SecureRandom();

    private Identifiers() {}

    public static String random() {
        return Long.toUnsignedString(RANDOM.nextLong(), 36);
    }

    /** Returns a number that leaves ample room to count up from it, and can be doubled in Lua without rounding. */
    public static long randomStart() {
        return RANDOM.nextLong() >>> 13;
    }
}
