package gastropath

import java.util.concurrent.BlockingQueue
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.atomic.AtomicInteger
import qupath.lib.io.GsonTools

/**
 * The Python process, gastropath/bridge.py. Messages are lines of JSON on its pipes, with the number of their job.
 * It starts with the first job, and again if it has died. It ends when its input closes, so also with QuPath.
 */
class Python {
    private static Python shared

    final Installation installation
    private final gson = GsonTools.getInstance()
    private final numbers = new AtomicInteger()
    private Map<Integer, BlockingQueue> inboxes
    private Process process
    private Writer input

    Python(Installation installation) { this.installation = installation }

    /** The one that serves the tab and all scripts. Null without the extension. */
    static synchronized Python ofExtension() {
        if (!shared)
            shared = Installation.ofExtension()?.with { new Python(it) }
        shared
    }

    /** Gives the job's number. What Python says about the job arrives in `inbox`. */
    synchronized int begin(Map request, BlockingQueue inbox) {
        if (!process?.alive)
            start()
        int number = numbers.incrementAndGet()
        inboxes[number] = inbox
        send(number, request + [build: installation.build ?: ''])
        number
    }

    synchronized void send(int number, Map message) {
        try {
            input.write(gson.toJson(message + [number: number]) + '\n')
            input.flush()
        } catch (IOException ignored) {
            // It has died, and `listen` tells every job so.
        }
    }

    /** Cancels the job, if it still runs. */
    synchronized void end(int number) {
        inboxes.remove(number)
        send(number, [cancel: true])
    }

    synchronized void stop() {
        process?.descendants()?.each { it.destroyForcibly() }
        process?.destroyForcibly()?.waitFor()
    }

    private void start() {
        process = installation.command(['gastropath.bridge']).start()
        input = process.outputStream.newWriter('UTF-8')
        inboxes = new ConcurrentHashMap()
        def (started, itsInboxes) = [process, inboxes]
        Thread.startDaemon('Gastropath Python') { listen(started, itsInboxes) }
    }

    void listen(Process started, Map<Integer, BlockingQueue> itsInboxes) {
        String lastWords = 'no message'
        def errors = Thread.startDaemon { eachLine(started.errorStream) { lastWords = it ?: lastWords } }
        eachLine(started.inputStream) { String line ->
            Map message = gson.fromJson(line, Map)
            itsInboxes[message.number.intValue()]?.put(message)
        }
        started.destroyForcibly().waitFor()
        errors.join(1000)
        String refusal = "Python stopped unexpectedly (${lastWords}). Try again. " +
            'If it stops again, run "gastropath doctor" in a terminal.'
        synchronized (this) {
            itsInboxes.values().each { it.put([refusal: refusal]) }
        }
    }

    static void eachLine(InputStream stream, Closure action) {
        try {
            stream.eachLine('UTF-8', action)
        } catch (IOException ignored) {
            // The process has ended.
        }
    }
}
