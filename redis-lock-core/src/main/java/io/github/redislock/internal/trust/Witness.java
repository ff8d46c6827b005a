package io.github.redislock.internal.trust;

import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import lombok.With;
import org.jspecify.annotations.Nullable;

/**
 * What all processes have agreed about one primary. It is kept in a key there, and changed only by compare-and-set.
 * Times are by that server's clock.
 *
 * @param epoch names a stretch of time in which the server has forgotten nothing
 * @param server identifies the run of the server that the epoch began on; empty if it would not say
 * @param covers the earlier epochs whose leases this one has kept or waits out
 * @param graceUntil nothing is granted before this
 * @param tokenFloor fencing tokens are no lower than they would be at this time
 * @param ledger whether locks have a second copy, because the server can evict
 */
@With
public record Witness(
        String epoch,
        String server,
        List<String> covers,
        long writtenAt,
        long graceUntil,
        long tokenFloor,
        boolean ledger,
        ReplicaPromise promise) {

    private static final String FORMAT = "rl2";

    /** Returns null for anything that is not a witness. Fields that a later version adds at the end are ignored. */
    public static @Nullable Witness parse(String text) {
        Iterator<String> field = List.of(text.split(" ", -1)).iterator();
        try {
            return !field.next().equals(FORMAT)
                    ? null
                    : new Witness(
                            field.next(),
                            field.next(),
                            names(field.next()),
                            Long.parseLong(field.next()),
                            Long.parseLong(field.next()),
                            Long.parseLong(field.next()),
                            Boolean.parseBoolean(field.next()),
                            new ReplicaPromise(
                                    Integer.parseInt(field.next()),
                                    names(field.next()),
                                    Long.parseLong(field.next()),
                                    Long.parseLong(field.next()),
                                    Long.parseLong(field.next())));
        } catch (NoSuchElementException | NumberFormatException damaged) {
            return null;
        }
    }

    /** Returns a name that changes whenever the server restarts or is replaced. */
    public String run() {
        return server.isEmpty() ? epoch : server;
    }

    public String text() {
        return String.join(
                " ",
                FORMAT,
                epoch,
                server,
                String.join(",", covers),
                Long.toString(writtenAt),
                Long.toString(graceUntil),
                Long.toString(tokenFloor),
                Boolean.toString(ledger),
                Integer.toString(promise.size()),
                String.join(",", promise.members()),
                Long.toString(promise.firmFrom()),
                Long.toString(promise.until()),
                Long.toString(promise.offset()));
    }

    /** Keeps what was left of each period, after the server's clock was set back to {@code now}. */
    Witness movedBackTo(long now) {
        long step = now - writtenAt;
        return withWrittenAt(now).withGraceUntil(graceUntil + step).withPromise(promise.shiftedBy(step));
    }

    private static List<String> names(String field) {
        return field.isEmpty() ? List.of() : List.of(field.split(",", -1));
    }
}
