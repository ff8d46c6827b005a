package io.github.redislock.internal.transport.batch;

import io.github.redislock.internal.transport.primary.PrimaryConnection;
import java.util.List;

/** What a reply cannot settle by itself. */
interface Outcomes {

    /** These can go again at once. */
    void resend(List<Operation> operations);

    /** These came too late, and might again. They keep their place, so nothing else is sent meanwhile. */
    void resendAfterAPause(List<Operation> operations);

    /** These can go again shortly, perhaps to another primary. Those that have no time left fail with the reason. */
    void retry(List<Operation> operations, String reason);

    /** The server must be examined again before it is sent any more. */
    void distrust(PrimaryConnection primary);
}
