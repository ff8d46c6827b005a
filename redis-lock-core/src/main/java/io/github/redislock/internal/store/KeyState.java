package io.github.redislock.internal.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What stands between a key and those who wait for it.
 *
 * @param held how it is held now, with the size that applies to a semaphore; null if it is free
 * @param writerQueued whether somebody other than a reader is in its queue
 * @param firstNeeds how many permits of a semaphore must be free for the first in its queue, which all the others wait for
 * @param blocked those of its holders that are waiting for other keys
 */
public record KeyState(@Nullable Mode held, boolean writerQueued, int firstNeeds, List<AnnouncedWait> blocked) {}
