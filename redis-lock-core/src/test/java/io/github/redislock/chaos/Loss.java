package io.github.redislock.chaos;

/**
 * A lease that its holder lost, at some moment between {@code heldAt} and {@code toldAt}.
 *
 * @param heldAt the last moment at which it was known to be valid, or {@code askedAt} if there was none
 */
record Loss(Profile holder, long askedAt, long heldAt, long toldAt, String reason) {

    static final String MARK = "L ";

    static Loss parse(String line) {
        String[] fields = line.substring(MARK.length()).split(" ", 5);
        return new Loss(
                Profile.valueOf(fields[0]),
                Long.parseLong(fields[1]),
                Long.parseLong(fields[2]),
                Long.parseLong(fields[3]),
                fields[4]);
    }

    String line() {
        return MARK + holder + " " + askedAt + " " + heldAt + " " + toldAt + " " + reason;
    }
}
