package gastropath

import java.util.concurrent.CancellationException
import java.util.concurrent.LinkedBlockingQueue
import qupath.lib.gui.scripting.QPEx

/** One run of a script. In the window, with the extension, the tab takes over, since a script locks the mouse. */
class ScriptRun {
    private static final Map TAB_COMMANDS = [set_up: 'case', analyse: 'analyse', review: 'review', report: 'sign_out']

    final Script script
    final File folder
    final Images images
    Python python

    ScriptRun(Script script, File folder) {
        this.script = script
        this.folder = folder
        def window = QPEx.getQuPath() ? new Window(QPEx.getQuPath()) : null
        def current = QPEx.getCurrentImageData()
        boolean interactive = window && (current == null || window.shows(current))
        boolean saving = interactive ? !window.gui.readOnly : script.binding.variables['qupath.script.batchSave'] == true
        images = new Images(project: QPEx.getProject(), current: current, window: window, interactive: interactive, saving: saving)
    }

    static void start(Script script, File folder, Closure job) {
        def run = new ScriptRun(script, folder)
        try {
            run.python = Python.ofExtension() ?: new Python(Installation.inFolder(folder))
            job(run)
        } catch (InterruptedException | CancellationException ignored) {
            script.println('Gastropath: cancelled.')
        } catch (IOException | IllegalStateException problem) {
            run.fail(problem.message)
        } finally {
            Thread.interrupted()
            if (!run.python.is(Python.ofExtension()))
                run.python?.stop()
        }
    }

    /** Runs a job of gastropath/bridge.py on the open image. */
    void converse(Map settings = [:], String name) {
        if (images.current == null)
            throw new IllegalStateException('No image is open. Open one and run the script again.')
        List args = ((settings.options ?: []) + script.binding.getVariable('args').toList())*.toString()
        if (images.interactive && Python.ofExtension() && TAB_COMMANDS[name] && (name == 'analyse' || !args)) {
            handToTab(TAB_COMMANDS[name], args)
            return
        }
        def job = new Job(images, [job: name, args: args])
        job.listeners = [progress: { if (it.first) script.println("Gastropath: ${it.stage}") }, say: this.&say]
        job.run(python)
        if (images.interactive)
            images.window.hideOnce(images.current, python.installation.hiddenClasses)
    }

    /** Runs a subcommand of gastropath, and prints what it prints. "Kill running script" stops it. */
    void command(List arguments) {
        def process = python.installation.command(['gastropath'] + arguments).redirectErrorStream(true).start()
        def lines = new LinkedBlockingQueue()
        Thread.startDaemon {
            Python.eachLine(process.inputStream) { lines.put(it) }
            lines.put(this)
        }
        try {
            def last = null
            for (def line = lines.take(); !line.is(this); line = lines.take())
                script.println(last = line)
            if (process.waitFor() != 0)
                throw new IllegalStateException(last ?: 'Python stopped without saying why.')
        } finally {
            process.descendants().each { it.destroyForcibly() }
            process.destroyForcibly()
        }
    }

    void say(Map call) {
        script.println("Gastropath: ${call.text}")
        if (!images.interactive)
            return
        images.window.say(call.text)
        if (call.open)
            Window.open(new File(call.open))
    }

    void fail(String text) {
        script.println("Gastropath: ${text}")
        if (images.window) {
            images.window.complain(text)
            return
        }
        // After a script has failed on one of a project's images, QuPath itself would exit with 0.
        Runtime.runtime.addShutdownHook(new Thread({ Runtime.runtime.halt(1) } as Runnable))
        throw new IllegalStateException(text).tap { stackTrace = [] }
    }

    private void handToTab(String command, List args) {
        def workbench = Class.forName('gastropath.Workbench')
        Window.await { workbench.instance.takeOver(command, args) }
        script.println('Gastropath: carry on in the Gastropath tab.')
    }
}
