package io.github.redislock;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The limits on input, for code that wants to check a value before it is used. Each method returns what it accepts,
 * and otherwise throws an {@link IllegalArgumentException} that names the argument.
 */
public final class Limits {

    /** The most keys that one call may take. */
    public static final int MAX_KEYS = 1000;

    /** The most permits that one call may take. */
    public static final int MAX_PERMITS_TAKEN = 1000;

    /** The longest lease, hold or wait. */
    public static final Duration MAX_PERIOD = Duration.ofDays(3650);

    private static final int MAX_TEXT_BYTES = 4096;
    private static final Duration MIN_PERIOD = Duration.ofMillis(100);

    private static final Pattern EPOCH_MILLIS = Pattern.compile("[1-9][0-9]{12}");

    private Limits() {}

    public static String text(String name, @Nullable String value) {
        if (value == null || value.isBlank()) {
            throw new IllegalArgumentException(name + " must not be null or blank");
        }
        return encodable(name, value);
    }

    static String keyPrefix(@Nullable String prefix) {
        String value = encodable("key-prefix", present("key-prefix", prefix));
        int open = value.indexOf('{');
        if (open >= 0 && value.indexOf('}', open) <= open + 1) {
            throw new IllegalArgumentException("key-prefix '" + value
                    + "' has a '{' that starts no hash tag, so a lock's keys could not share a Cluster slot");
        }
        return value;
    }

    public static Duration period(String name, @Nullable Duration period) {
        Duration value = present(name, period);
        if (value.compareTo(MAX_PERIOD) > 0 || value.compareTo(MAX_PERIOD.negated()) < 0) {
            throw new IllegalArgumentException(name + " must be between 100 ms and 3650 days, but is " + value);
        }
        if (value.compareTo(MIN_PERIOD) < 0) {
            throw new IllegalArgumentException(name + " must be at least 100 ms, but is " + value.toMillis()
                    + " ms. A number with no unit means milliseconds: write 10s for ten seconds");
        }
        return value;
    }

    public static long expireMillis(long value) {
        if (value <= 0 || value > MAX_PERIOD.toMillis()) {
            throw new IllegalArgumentException(
                    "expireMillis must be above zero and at most 3650 days, but is " + value);
        }
        return value;
    }

    public static long deadline(String value) {
        if (!EPOCH_MILLIS.matcher(text("value", value)).matches()) {
            throw new IllegalArgumentException(
                    "value must be a deadline in epoch milliseconds (13 digits), but is '" + value + "'");
        }
        return Long.parseLong(value);
    }

    /** Caps the result, so that "for ever" cannot overflow the clock. */
    public static long nanos(String name, @Nullable Duration duration) {
        Duration value = present(name, duration);
        if (value.isNegative()) {
            throw new IllegalArgumentException(name + " must not be negative, but is " + value);
        }
        return (value.compareTo(MAX_PERIOD) > 0 ? MAX_PERIOD : value).toNanos();
    }

    public static List<String> sortedKeys(@Nullable Collection<String> keys) {
        Set<String> sorted = new TreeSet<>();
        for (String key : present("keys", keys)) {
            if (sorted.add(text("each of keys", key)) && sorted.size() > MAX_KEYS) {
                throw new IllegalArgumentException("keys must not have more than " + MAX_KEYS + " different keys");
            }
        }
        if (sorted.isEmpty()) {
            throw new IllegalArgumentException("keys must not be empty");
        }
        return List.copyOf(sorted);
    }

    public static <T> T present(String name, @Nullable T value) {
        if (value == null) {
            throw new IllegalArgumentException(name + " must not be null");
        }
        return value;
    }

    private static String encodable(String name, String value) {
        if (value.length() > MAX_TEXT_BYTES
                || (value.length() > MAX_TEXT_BYTES / 3 && value.getBytes(UTF_8).length > MAX_TEXT_BYTES)) {
            throw new IllegalArgumentException(name + " must not be over 4 KiB in UTF-8");
        }
        for (int i = 0; i < value.length(); i++) {
            // UTF-8 turns every unpaired surrogate into '?', which would make different names one.
            if (Character.isSurrogate(value.charAt(i)) && Character.isBmpCodePoint(value.codePointAt(i++))) {
                throw new IllegalArgumentException(name + " must be valid Unicode, but has an unpaired surrogate");
            }
        }
        return value;
    }
}
