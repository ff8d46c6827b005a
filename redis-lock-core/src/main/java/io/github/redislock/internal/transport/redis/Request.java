package io.github.redislock.internal.transport.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** One Redis command. */
public record Request(String command, List<byte[]> arguments) {

    private static final byte[][] SMALL = IntStream.rangeClosed(0, 16)
            .mapToObj(number -> ("" + number).getBytes(UTF_8))
            .toArray(byte[][]::new);

    public static Request of(String command, Object... arguments) {
        return new Request(command, bytesOfEach(arguments));
    }

    public static List<byte[]> bytesOfEach(Object... values) {
        return Arrays.stream(values).map(Request::bytes).toList();
    }

    /** Returns it as Redis reads it. */
    public byte[] encode() {
        byte[] name = bytes(command);
        int size = digits(arguments.size() + 1) + 3 + bulkSize(name);
        for (byte[] argument : arguments) {
            size += bulkSize(argument);
        }
        byte[] out = new byte[size];
        int at = putBulk(out, putLength(out, 0, '*', arguments.size() + 1), name);
        for (byte[] argument : arguments) {
            at = putBulk(out, at, argument);
        }
        return out;
    }

    public static byte[] bytes(Object value) {
        if (value instanceof Integer number && number >= 0 && number < SMALL.length) {
            return SMALL[number];
        }
        return value instanceof byte[] raw ? raw : value.toString().getBytes(UTF_8);
    }

    private static int bulkSize(byte[] value) {
        return digits(value.length) + value.length + 5;
    }

    private static int putBulk(byte[] out, int from, byte[] value) {
        int at = putLength(out, from, '$', value.length);
        System.arraycopy(value, 0, out, at, value.length);
        return endLine(out, at + value.length);
    }

    private static int putLength(byte[] out, int from, char type, int length) {
        out[from] = (byte) type;
        int last = from + digits(length);
        for (int at = last, rest = length; at > from; at--, rest /= 10) {
            out[at] = (byte) ('0' + rest % 10);
        }
        return endLine(out, last + 1);
    }

    private static int endLine(byte[] out, int at) {
        out[at] = '\r';
        out[at + 1] = '\n';
        return at + 2;
    }

    private static int digits(int number) {
        return number < 10 ? 1 : 1 + digits(number / 10);
    }
}
