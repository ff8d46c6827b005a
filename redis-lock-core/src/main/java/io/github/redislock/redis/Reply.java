package io.github.redislock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What Redis answered to one command.
 *
 * @param values the elements of an array, or else the one value: each a Long, a byte array or a list of such
 * @param error the text of an error reply
 */
record Reply(List<?> values, @Nullable String error) {

    static Reply failed(@Nullable String error) {
        return new Reply(List.of(), String.valueOf(error));
    }

    String text(int index) {
        return new String((byte[]) values.get(index), UTF_8);
    }

    long number(int index) {
        return (Long) values.get(index);
    }

    /** Tells whether the server will never run this command for us, as opposed to not just now. */
    boolean denied() {
        return error != null && isDenial(error);
    }

    static boolean isDenial(String error) {
        return error.startsWith("NOPERM") || error.startsWith("ERR");
    }
}
