package io.github.redislock.internal.concurrent;

import java.security.SecureRandom;
import java.util.concurrent.ThreadLocalRandom;

/** Makes random names and numbers that tell processes and objects apart. */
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

    /** For an object that is hashed in every lock call. The JVM leaves compiled code to make a hash code of its own. */
    public static int hashCodeForAnIdentity() {
        return ThreadLocalRandom.current().nextInt();
    }
}
