// Gastropath: press Run to train a model on this project's annotations and corrections.

// For example: ['task=lesions', 'backbone=convnext_tiny.fb_in1k', 'hold_out=B-24', 'device=cuda']
def options = []

def common = new File(new File(binding.getVariable('qupath.script.file')).parentFile, 'Bridge.gvy')
new GroovyClassLoader(getClass().classLoader).parseClass(common.getText('UTF-8')).start(this) {
    it.converse('train', options: options)
}
