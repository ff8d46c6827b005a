package io.github.redislock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;

/** One Redis command. */
record Request(String command, List<byte[]> arguments) {

    static Request of(String command, Object... arguments) {
        return new Request(command, Arrays.stream(arguments).map(Request::bytes).toList());
    }

    static byte[] bytes(Object value) {
        return value instanceof byte[] raw ? raw : value.toString().getBytes(UTF_8);
    }
}
