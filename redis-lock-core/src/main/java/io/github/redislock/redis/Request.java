package io.github.redislock.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** One Redis command. */
record Request(String command, List<byte[]> arguments) {

    static Request of(String command, Object... arguments) {
        return new Request(command, Arrays.stream(arguments).map(Request::bytes).toList());
    }

    /** Returns it as Redis reads it. */
    byte[] encode() {
        byte[] name = bytes(command);
        int size = 32 + name.length;
        for (byte[] argument : arguments) {
            size += argument.length + 16;
        }
        ByteBuffer out = ByteBuffer.allocate(size);
        putLength(out.put((byte) '*'), arguments.size() + 1);
        putBulk(out, name);
        arguments.forEach(argument -> putBulk(out, argument));
        return Arrays.copyOf(out.array(), out.position());
    }

    static byte[] bytes(Object value) {
        return value instanceof byte[] raw ? raw : value.toString().getBytes(UTF_8);
    }

    private static void putBulk(ByteBuffer out, byte[] value) {
        putLength(out.put((byte) '$'), value.length);
        out.put(value).put((byte) '\r').put((byte) '\n');
    }

    private static void putLength(ByteBuffer out, int length) {
        putDigits(out, length);
        out.put((byte) '\r').put((byte) '\n');
    }

    private static void putDigits(ByteBuffer out, int number) {
        if (number >= 10) {
            putDigits(out, number / 10);
        }
        out.put((byte) ('0' + number % 10));
    }
}
