// What the scripts share: running Python, and doing in QuPath what it asks for.
// The other side is gastropath/bridge.py. The extension keeps this file out of the menu.

import java.awt.Color
import java.awt.image.BufferedImage
import java.nio.file.Files
import java.util.concurrent.LinkedBlockingQueue
import qupath.lib.gui.scripting.QPEx
import qupath.lib.images.servers.ImageServerBuilder.ServerBuilder
import qupath.lib.io.GsonTools
import qupath.lib.objects.classes.PathClass

class Bridge {
    final gson = GsonTools.getInstance()
    final project = QPEx.getProject()
    final current = QPEx.getCurrentImageData()
    final Map images = [:]
    final Map exported = [:]
    Script script
    File folder
    File scratch
    Process python
    def window
    def storage

    static void start(Script script, Closure job) {
        def bridge = new Bridge(script: script)
        try {
            bridge.folder = new File(script.binding.getVariable('qupath.script.file')).parentFile
            bridge.scratch = Files.createTempDirectory('gastropath').toFile()
            if (QPEx.getQuPath())
                bridge.window = bridge.load('Window.gvy').getConstructor(Object).newInstance(bridge.current)
            job(bridge)
        } catch (InterruptedException ignored) {
            script.println('Gastropath: cancelled.')
        } catch (IOException | IllegalStateException problem) {
            bridge.fail(problem.message)
        } finally {
            bridge.close()
        }
    }

    /** Runs a subcommand of gastropath, and prints what it prints. */
    void command(List arguments) {
        launch(new ProcessBuilder().redirectErrorStream(true), ['gastropath'] + arguments)
        window?.progress("Running ${arguments[0]}", -1)
        def last = null
        eachLine { script.println(last = it) }
        if (python.waitFor() != 0)
            throw new IllegalStateException(last ?: 'Python stopped without saying why.')
    }

    /** Runs a job on the open image. Python sends a request a line, and gets an answer a line. */
    void converse(Map settings = [:], String job) {
        if (current == null)
            throw new IllegalStateException('No image is open. Open one and run the script again.')
        def log = new File(scratch, 'python.log')
        launch(new ProcessBuilder().redirectError(log), ['gastropath.bridge', job])
        def answers = new PrintWriter(python.outputStream.newWriter('UTF-8'))
        def answer = { answers.println(gson.toJson(it)); answers.flush() }
        def id = project?.getEntry(current)?.getID() ?: ''
        images[id] = current
        answer([
            id: id, scripts: folder.path, scratch: scratch.path, interactive: interactive, saving: saving,
            args: (settings.options ?: []) + script.binding.getVariable('args').toList(),
            selected: current.hierarchy.selectionModel.selectedObjects*.getID()*.toString(),
            project: id ? project.path.toString() : null,
            entries: (id ? project.imageList : []).collect {
                [id: it.getID(), name: it.imageName, folder: it.entryPath.toString(), metadata: it.metadataMap]
            },
            image: export(id: id, points: settings.points != false),
        ])
        eachLine { line ->
            Map request = gson.fromJson(line, Map)
            answer([value: invokeMethod(request.call, request)])
        }
        if (python.waitFor() != 0)
            throw new IllegalStateException(
                "Python stopped unexpectedly (${log.readLines('UTF-8').findAll().reverse()[0] ?: 'no message'}). " +
                'Run "gastropath doctor" in a terminal.')
    }

    boolean isInteractive() { window?.interactive }

    /** Whether this run may write to the project. */
    boolean isSaving() { interactive || script.binding.getVariable('qupath.script.batchSave') == true }

    Class load(String name) { getClass().classLoader.parseClass(new File(folder, name).getText('UTF-8')) }

    def entry(String id) { project.imageList.find { it.getID() == id } }

    void launch(ProcessBuilder builder, List module) {
        def settings = new File(folder, 'settings.json')
        def interpreter = settings.file ? gson.fromJson(settings.getText('UTF-8'), Map).python : null
        if (!interpreter || !new File(interpreter).file)
            throw new IllegalStateException(
                "Gastropath's Python was not found (${interpreter ?: 'none is recorded'}). " +
                'Run "gastropath install" in a terminal.')
        python = builder.command(([interpreter, '-P', '-u', '-X', 'utf8', '-m'] + module)*.toString()).start()
    }

    /** Waits in a way that "Kill running script" can interrupt. */
    void eachLine(Closure action) {
        def lines = new LinkedBlockingQueue()
        Thread.startDaemon {
            try {
                python.inputStream.eachLine('UTF-8') { lines.put(it) }
            } catch (IOException ignored) {
            } finally {
                lines.put(this)
            }
        }
        for (def line = lines.take(); !line.is(this); line = lines.take())
            action(line)
    }

    void fail(String text) {
        script.println("Gastropath: ${text}")
        if (window)
            window.error(text)
        else
            throw new IllegalStateException(text).tap { stackTrace = [] }
    }

    void close() {
        Thread.interrupted()
        python?.descendants()?.each { it.destroyForcibly() }
        python?.destroyForcibly()?.waitFor()
        window?.close()
        images.values().each { if (!it.is(current) && !window?.shows(it)) it.server.close() }
        scratch?.deleteDir()
    }

    def getStorage() { storage ?= load('Storage.gvy') }

    Set state(data) {
        data.hierarchy.getAllObjects(false).collect { [it, it.getROI(), it.pathClass, it.name] } as Set
    }

    // What Python can ask for.

    Map export(Map request) {
        def data = images[request.id] ?= window?.opened(project, entry(request.id)) ?: getStorage().read(entry(request.id))
        def file = File.createTempFile('objects', '.geojson', scratch)
        exported[request.id] = state(data)
        def objects = data.hierarchy.getAllObjects(false).findAll { request.points || !it.getROI().point }
        getStorage().export(objects, file)
        def builder = data.server.builder
        [objects: file.path, metadata: data.server.metadata, builder: builder ? gson.toJsonTree(builder, ServerBuilder) : null]
    }

    void store(Map request) {
        def data = images[request.id]
        Map changes = getStorage().load(request.changes)
        if (interactive && !window.shows(current))
            throw new IllegalStateException(
                'The image was closed while Gastropath was working, so its results were not stored. Run the script again.')
        if (request.guarded && state(data) != exported[request.id])
            throw new IllegalStateException(
                'The objects were edited while Gastropath was working, so its results were not stored. Run the script again.')
        getStorage().change(data.hierarchy, changes)
        data.changed = true
        exported[request.id] = state(data)
        if (request.save && request.id && saving)
            entry(request.id).saveImageData(data)
    }

    void pixels(Map request) {
        def (downsample, x, y, width, height, side) = request.region*.intValue()
        def tile = new BufferedImage(side, side, BufferedImage.TYPE_3BYTE_BGR)
        def graphics = tile.createGraphics()
        graphics.color = Color.WHITE
        graphics.fillRect(0, 0, side, side)
        graphics.drawImage(images[request.id].server.readRegion(downsample, x, y, width, height), 0, 0, null)
        graphics.dispose()
        new File(request.file).bytes = tile.raster.dataBuffer.data
    }

    void classes(Map request) {
        def ours = request.colours.collect { name, rgb -> PathClass.fromString(name, rgb.intValue()) }
        if (window)
            window.addClasses(ours)
        else if (project && saving && !project.pathClasses.containsAll(ours))
            project.pathClasses = (project.pathClasses + ours).unique()
    }

    void metadata(Map request) {
        request.values.each { key, text ->
            text ? entry(request.id).putMetadataValue(key, text) : entry(request.id).removeMetadataValue(key)
        }
        if (saving)
            project.syncChanges()
        window?.refreshProject()
    }

    boolean select(Map request) {
        def object = current.hierarchy.getAllObjects(false).find { it.getID().toString() == request.object }
        current.hierarchy.selectionModel.setSelectedObject(object)
        if (object)
            window?.centre(object)
        object != null
    }

    void progress(Map request) {
        if (request.first)
            script.println("Gastropath: ${request.stage}")
        window?.progress(request.stage, request.done)
    }

    void hide(Map request) { window?.hide(request.classes.collect { PathClass.fromString(it) }) }

    List form(Map request) { window.form(request.title, request.pages) }

    String choose(Map request) { window.choose(request.text, request.choices) }

    void say(Map request) {
        script.println("Gastropath: ${request.text}")
        window?.say(request.text, request.open)
    }

    void refuse(Map request) { throw new IllegalStateException(request.text) }
}
