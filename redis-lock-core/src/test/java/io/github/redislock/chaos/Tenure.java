package io.github.redislock.chaos;

import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/**
 * One acquisition, timed by the monotonic clock that all processes on a machine share.
 *
 * @param capacity how many may hold the key this way at once
 * @param token zero for {@code tryLock}, which gives none
 * @param from a moment at which the lease was known to be valid
 * @param to the last such moment
 * @param wroteAt when the holder wrote to the store, without checking its lease; zero if it has not
 */
record Tenure(String key, int capacity, long token, long askedAt, long from, long to, long wroteAt) {

    static final String MARK = "T ";

    static Tenure parse(String line) {
        Iterator<String> fields =
                List.of(line.substring(MARK.length()).split(" ")).iterator();
        String key = fields.next();
        long[] n = Stream.generate(fields::next)
                .limit(6)
                .mapToLong(Long::parseLong)
                .toArray();
        return new Tenure(key, (int) n[0], n[1], n[2], n[3], n[4], n[5]);
    }

    String line() {
        return MARK + key + " " + capacity + " " + token + " " + askedAt + " " + from + " " + to + " " + wroteAt;
    }
}
